from torch import Tensor


def reference(x: Tensor, x_scale: Tensor, w: Tensor, w_scale: Tensor) -> Tensor:
    row_blocks, column_blocks = w_scale.shape
    scaled_x = x.float().unflatten(1, (column_blocks, -1)) * x_scale[:, :, None]
    blocks = w.float().unflatten(1, (column_blocks, -1)).unflatten(0, (row_blocks, -1))
    scaled_w = blocks * w_scale[:, None, :, None]
    return scaled_x.reshape(x.shape) @ scaled_w.reshape(w.shape).T
