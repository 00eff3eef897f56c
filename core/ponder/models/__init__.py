"""The local models, and the loading of whichever ones the settings choose."""

import os

from ponder.models.loading import Models

__all__ = ["Models"]

# Otherwise onnxruntime reports its use to Microsoft, from the moment that it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
