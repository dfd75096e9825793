"""Why a posterior is what it is: the findings, what to observe next, and the tables."""
