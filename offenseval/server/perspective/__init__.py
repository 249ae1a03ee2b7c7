"""The interface of Google's Perspective API, v1alpha1."""
