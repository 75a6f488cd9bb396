"""Adds two images through OpenCV's OpenCL code, if OpenCV finds a device that it accepts."""

import cv2
import numpy


def main() -> None:
    if not cv2.ocl.useOpenCL():
        print("no OpenCL")
        return
    image = (numpy.arange(256 * 256) % 251).astype(numpy.uint8).reshape(256, 256)
    on_device = cv2.add(cv2.UMat(image), cv2.UMat(image)).get()
    print(numpy.array_equal(on_device, cv2.add(image, image)), cv2.ocl.Device.getDefault().name())


main()
