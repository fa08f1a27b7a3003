<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.rpmem</groupId>
    <artifactId>rpmem-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>rpmem-integration-tests</artifactId>
  <description>Black-box tests of dist/jars/rpmem-shuffle.jar. Run them with scripts/test-spark.</description>

  <properties>
    <it.skip>true</it.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>${spark.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.13</artifactId>
      <version>${spark.version}</version>
      <classifier>tests</classifier>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.scalatest</groupId>
      <artifactId>scalatest_2.13</artifactId>
      <version>3.2.19</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-minicluster</artifactId>
      <version>${hadoop.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <!-- The mini cluster needs this, and does not declare it. -->
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
      <version>1.82</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.4.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.rpmem</groupId>
      <artifactId>rpmem-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <skip>${it.skip}</skip>
          <failIfNoSpecifiedTests>true</failIfNoSpecifiedTests>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC --add-opens=java.base/java.lang=ALL-UNNAMED</argLine>
          <includeJUnit5Engines>junit-jupiter</includeJUnit5Engines>
          <systemPropertyVariables>
            <it.jar>${project.basedir}/../dist/jars/rpmem-shuffle.jar</it.jar>
            <it.runs>${project.build.directory}/runs</it.runs>
            <it.suiteVersion>${spark.version}</it.suiteVersion>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>with-spark</id>
      <activation>
        <property>
          <name>it.sparkHome</name>
        </property>
      </activation>
      <properties>
        <it.skip>false</it.skip>
      </properties>
    </profile>
  </profiles>
</project>
