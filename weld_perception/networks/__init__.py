"""Segmentation networks, in PyTorch. Only training needs them."""

import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads

NETWORKS = {
    "bisenetv2": "bisenet:BiSeNetV2",
    "pidnet_s": "pidnet:PIDNetS",
    "unet": "resnet:UNet",
    "deeplabv3plus": "resnet:DeepLabV3Plus",
    "segformer_b0": "segformer:SegFormerB0",
    "mobile": "mobile:MobileSeamNet",
    "hybrid": "hybrid:HybridSeamNet",
}
"""The paper's five and ours, as module and class. Each is imported only when it is used."""

EXPORTABLE = ("hybrid", "mobile")
"""Those that a model file can hold."""
