"""The one fitted calibration, and the features that it turns into probabilities."""
