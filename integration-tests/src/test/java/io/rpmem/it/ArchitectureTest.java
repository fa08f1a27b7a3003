package io.rpmem.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.rpmem.it.launch.SparkInstall;
import java.io.IOException;
import java.util.jar.JarFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The order of the modules, checked on the jar that users get. */
class ArchitectureTest {
  private static final String MANAGER = "org.apache.spark.shuffle.rpmem..";

  private static JavaClasses product;

  @BeforeAll
  static void readTheJar() throws IOException {
    try (JarFile jar = new JarFile(SparkInstall.productJar().toFile())) {
      product = new ClassFileImporter().importJar(jar);
    }
  }

  @Test
  void aModuleUsesOnlyThoseBelowIt() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("native")
        .definedBy("io.rpmem.jni..")
        .layer("transport")
        .definedBy("io.rpmem.transport..")
        .layer("store")
        .definedBy("io.rpmem.store..", "io.rpmem.cli..", "io.rpmem.client..")
        .layer("manager")
        .definedBy(MANAGER)
        .whereLayer("native")
        .mayNotAccessAnyLayer()
        .whereLayer("transport")
        .mayOnlyAccessLayers("native")
        .whereLayer("store")
        .mayOnlyAccessLayers("transport", "native")
        .check(product);
  }

  @Test
  void onlyTheManagerUsesSparkOrScala() {
    noClasses()
        .that()
        .resideOutsideOfPackage(MANAGER)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.spark..", "scala..")
        .check(product);
  }
}
