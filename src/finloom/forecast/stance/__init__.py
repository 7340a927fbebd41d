"""Which label does a report have: long, short, education, or the user's own?"""
