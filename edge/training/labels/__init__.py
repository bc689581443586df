"""Reads labelled images in Penside's, YOLO and COCO formats."""
