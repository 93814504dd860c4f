"""The learned lens: its three axes are a small classifier's evidence for the classes. Start at `training.py`.

`inputs` are what the classifier is told of a pixel, mostly `filters`. A `perceptron` is trained on `samples` of them,
with some `guessing` where strokes are few. `evidence` draws its verdicts as a picture, which k-means then groups.
"""
