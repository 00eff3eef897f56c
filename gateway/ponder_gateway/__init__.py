"""Translates HTTP to gRPC, and fans events out as SSE."""
