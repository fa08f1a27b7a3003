<?xml version="1.0" encoding="UTF-8"?>
<!-- What rpmem:// promises, in the words of Hadoop's contract tests. -->
<configuration>
  <property><name>fs.contract.test.root-tests-enabled</name><value>true</value></property>
  <property><name>fs.contract.is-case-sensitive</name><value>true</value></property>
  <property><name>fs.contract.supports-atomic-directory-delete</name><value>true</value></property>
  <property><name>fs.contract.supports-atomic-rename</name><value>true</value></property>
  <property><name>fs.contract.supports-block-locality</name><value>true</value></property>
  <property><name>fs.contract.supports-getfilestatus</name><value>true</value></property>
  <property><name>fs.contract.supports-positioned-readable</name><value>true</value></property>
  <property><name>fs.contract.supports-seek</name><value>true</value></property>
  <property><name>fs.contract.supports-settimes</name><value>true</value></property>
  <property><name>fs.contract.supports-strict-exceptions</name><value>true</value></property>
  <property><name>fs.contract.supports-unbuffer</name><value>true</value></property>
  <property><name>fs.contract.rejects-seek-past-eof</name><value>true</value></property>
  <property><name>fs.contract.rename-returns-false-if-dest-exists</name><value>true</value></property>
  <property><name>fs.contract.rename-returns-false-if-source-missing</name><value>true</value></property>
  <property><name>fs.contract.vector-io-early-eof-check</name><value>true</value></property>
  <property><name>fs.contract.vector-io-overlapping-ranges</name><value>true</value></property>

  <!-- Not supported. Permissions are kept, and not enforced. -->
  <property><name>fs.contract.supports-append</name><value>false</value></property>
  <property><name>fs.contract.supports-concat</name><value>false</value></property>
  <property><name>fs.contract.supports-content-check</name><value>false</value></property>
  <property><name>fs.contract.supports-file-reference</name><value>false</value></property>
  <property><name>fs.contract.supports-hflush</name><value>false</value></property>
  <property><name>fs.contract.supports-hsync</name><value>false</value></property>
  <property><name>fs.contract.supports-unix-permissions</name><value>false</value></property>
</configuration>
