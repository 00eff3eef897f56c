"""The local planner. The other services take a question's shape from its plan."""
