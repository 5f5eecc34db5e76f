<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-klgui-project">
    <comment>klgui project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="klgui"/>
    <glob pattern="*.klgui"/>
  </mime-type>
  <mime-type type="application/x-klgui-model">
    <comment>klgui model</comment>
    <sub-class-of type="application/zip"/>
    <icon name="klgui"/>
    <glob pattern="*.klmodel"/>
  </mime-type>
</mime-info>
