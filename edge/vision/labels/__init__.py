"""Label files, and the collected images to label. The daemon imports these, so no OpenCV."""
