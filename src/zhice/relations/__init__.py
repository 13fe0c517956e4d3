"""Rules with variables: deduction, productions, frames and networks, on one join planner."""
