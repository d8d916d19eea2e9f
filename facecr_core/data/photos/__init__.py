"""Finding, straightening and cropping the faces in photographs."""
