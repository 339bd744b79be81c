<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.hone.studio</id>
  <name>Hone</name>
  <summary>Fine-tune a deployed TFLite or Circle model</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>Apache-2.0 AND GPL-3.0-only</project_license>
  <description>
    <p>
      Hone trains a deployed model on your own photos, tables or arrays, and writes a file that drops in where the
      old one was. It draws the model with the shape of every gradient, and charts the training live.
    </p>
    <p>It needs no Python, no training code and no network.</p>
  </description>
  <launchable type="desktop-id">hone-studio.desktop</launchable>
  <provides>
    <binary>hone</binary>
    <binary>hone-studio</binary>
    <library>libhone.so.1</library>
    <mediatype>application/x-tflite</mediatype>
    <mediatype>application/x-circle-model</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
