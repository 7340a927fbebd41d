"""The task `revenue`: will a period's figure be above that of a year before?"""
