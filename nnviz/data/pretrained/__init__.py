"""A network that has learned from a million photos, kept frozen in front of new last layers."""

NAME = "MobileNetV3"
MODEL = "timm/mobilenetv3_small_100.lamb_in1k"  # As the Hugging Face hub knows it.
WEIGHTS = "1.5 million weights"
SIDE = 224  # It sees the square in the middle of a photo, at so many pixels.
FEATURES = 1024  # So many numbers describe a photo.
THUMBNAIL = 80, 80, 3  # What is kept of that square, to show.
