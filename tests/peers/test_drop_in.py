"""The main job from start to end: a deployed int8 model, tuned on photos with the defaults."""

from flowers import FlowerTest
from peers import needs_shared


@needs_shared
class DropIn(FlowerTest):
    def test_int8_mobilenet_v1(self):
        self.check_quantized("imagenet_mobilenet_v1_025_128_int8", 128, 0, 0.79)
