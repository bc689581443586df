"""The PC side of labelling: a directory of images, and SAM. The page is in edge/panel."""
