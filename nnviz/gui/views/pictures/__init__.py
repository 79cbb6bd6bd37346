"""The views of a task of pictures: the pad, the gallery, the reconstructions and the feature maps.

`mosaic` draws many small pictures as one image, for all of them.
"""
