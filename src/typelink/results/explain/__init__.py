"""Why a pair was chosen: every pair's score, the evidence that decided, and a reason in words."""
