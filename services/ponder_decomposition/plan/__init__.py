"""The local planner. Its plan is the only reading of a question that any service makes."""
