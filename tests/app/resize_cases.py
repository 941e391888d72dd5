"""The pictures that the resize fixtures were made from, and the part of each result that is kept."""

import numpy as np

# Input and output sizes, as height and width.
CASES = [
    ((480, 640), (416, 416)),
    ((256, 256), (224, 224)),
    ((300, 200), (224, 224)),
    ((112, 112), (224, 224)),
    ((97, 131), (20, 33)),
]

# On either side of the rules by which Pillow 13, and then Pillow 12.2, take the height first.
PASS_ORDER_CASES = [
    ((41, 20), (10, 5)),
    ((40, 20), (10, 5)),
    ((12, 6), (9, 11)),
    ((301, 3), (12, 5)),
    ((300, 3), (12, 5)),
]


def noise(size):
    # The legacy generator gives the same numbers in every version of NumPy.
    return np.random.RandomState(size[0]).randint(0, 256, (*size, 3)).astype(np.uint8)


def sampled(image):
    """Every eleventh row and column, and the two at each edge."""
    rows, columns = (sorted({1, length - 2, length - 1, *range(0, length, 11)}) for length in image.shape[:2])
    return image[np.ix_(rows, columns)]
