import keras

from edgealign_training.networks.dotplot import Student


def random_model(seed, shape):
    """An untrained dot-plot model on the grid."""
    keras.utils.set_random_seed(seed)
    return Student(shape).export()
