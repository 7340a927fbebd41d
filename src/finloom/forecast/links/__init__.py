"""The task `links`: which objects will (subject, relation) link to in the next step?"""
