// Every operation, in the order of menus. Each is a function of that name in this folder.
TL_OPERATION(lut)
TL_OPERATION(depthConvert)
TL_OPERATION(normalize)
TL_OPERATION(spaceToBatch)
TL_OPERATION(batchToSpace)
TL_OPERATION(conv2d)
TL_OPERATION(filter)
TL_OPERATION(gaussianBlur)
