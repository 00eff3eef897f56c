"""Reads a question as a query over tables: links its words, lists what fits, and ranks that.

This is done here, and not by the planner, because a reading is judged by the cells that it names
and the rows that it finds.
"""
