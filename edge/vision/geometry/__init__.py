"""Camera geometry: intrinsics, extrinsics, and projection from pixels to metres."""
