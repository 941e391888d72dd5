<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-npy">
    <comment>NumPy array</comment>
    <glob pattern="*.npy"/>
    <magic>
      <match type="string" offset="0" value="\x93NUMPY"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-npz">
    <comment>NumPy archive</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.npz"/>
  </mime-type>
  <mime-type type="application/x-safetensors">
    <comment>safetensors file</comment>
    <glob pattern="*.safetensors"/>
  </mime-type>
</mime-info>
