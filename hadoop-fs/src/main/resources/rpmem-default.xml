<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>fs.rpmem.impl</name>
    <value>io.rpmem.hadoop.fs.RpmemFileSystem</value>
  </property>
  <property>
    <name>fs.AbstractFileSystem.rpmem.impl</name>
    <value>io.rpmem.hadoop.fs.RpmemFs</value>
  </property>
</configuration>
