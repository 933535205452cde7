"""Training images painted in two dimensions, from photos of real steel.

A render knows one way in which light falls into a joint. A painting gives each face its own random
brightness and finish, which covers what real steel does, and it costs a tenth as much.
"""
