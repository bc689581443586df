"""YOLOv8 inference on onnxruntime: boxes, keypoints and outlines from images."""
