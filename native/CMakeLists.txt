cmake_minimum_required(VERSION 3.16)
project(rpmem_native CXX)

# A cross build sets CMAKE_SYSTEM_NAME, CMAKE_SYSTEM_PROCESSOR and CMAKE_CXX_COMPILER as usual.
option(RPMEM_JNI "Build the library that the JVM loads" ON)
option(RPMEM_TESTS "Build the tests, which need GoogleTest" OFF)
set(RPMEM_SANITIZE "" CACHE STRING "Value for -fsanitize, such as address,undefined or thread")
set(RPMEM_VERSION "unversioned" CACHE STRING "The Maven project's version")
set(RPMEM_RESOURCES "${CMAKE_BINARY_DIR}/resources" CACHE PATH "Root of the jar's resources")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror)
if(RPMEM_SANITIZE)
  add_compile_options(-fsanitize=${RPMEM_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O1 -g1)
  add_link_options(-fsanitize=${RPMEM_SANITIZE})
endif()

find_package(Threads REQUIRED)
# libfabric is opened at run time (see libfabric.cpp), so only its headers are needed here.
find_path(FABRIC_INCLUDE rdma/fabric.h)
find_path(PMEMOBJ_INCLUDE libpmemobj.h)
find_library(PMEMOBJ_LIBRARY pmemobj)
find_library(PMEM_LIBRARY pmem)
if(NOT FABRIC_INCLUDE OR NOT PMEMOBJ_INCLUDE OR NOT PMEMOBJ_LIBRARY OR NOT PMEM_LIBRARY)
  message(FATAL_ERROR "Install libfabric-dev and libpmemobj-dev (on RHEL: libfabric-devel and "
                      "libpmemobj-devel).")
endif()

file(GLOB core_sources CONFIGURE_DEPENDS src/main/cpp/*.cpp)
add_library(rpmem_core STATIC ${core_sources})
target_include_directories(rpmem_core PUBLIC src/main/cpp)
target_include_directories(rpmem_core SYSTEM PUBLIC ${FABRIC_INCLUDE} ${PMEMOBJ_INCLUDE})
target_link_libraries(rpmem_core PUBLIC ${PMEMOBJ_LIBRARY} ${PMEM_LIBRARY} Threads::Threads
                                        ${CMAKE_DL_LIBS})

if(RPMEM_JNI)
  find_path(JNI_INCLUDE jni.h HINTS "${JAVA_HOME}/include" "$ENV{JAVA_HOME}/include"
            PATHS /usr/lib/jvm/default-java/include NO_CMAKE_FIND_ROOT_PATH)
  if(NOT JNI_INCLUDE)
    message(FATAL_ERROR "jni.h is missing. Install a JDK and set JAVA_HOME.")
  endif()

  # The build id ties the library to the classes built with it, whatever its architecture.
  file(GLOB_RECURSE identified CONFIGURE_DEPENDS src/main/cpp/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${identified})
  set(digest "")
  foreach(source IN LISTS identified)
    file(SHA256 "${source}" source_digest)
    string(SHA256 digest "${digest}${source_digest}")
  endforeach()
  string(SUBSTRING "${digest}" 0 12 digest)
  set(build_id "${RPMEM_VERSION}+${digest}")
  file(WRITE "${RPMEM_RESOURCES}/io/rpmem/jni/build-id" "${build_id}")
  set_source_files_properties(src/main/cpp/jni/native_library_jni.cpp PROPERTIES
                              COMPILE_DEFINITIONS "RPMEM_BUILD_ID=\"${build_id}\"")

  file(GLOB jni_sources CONFIGURE_DEPENDS src/main/cpp/jni/*.cpp)
  add_library(rpmemjni SHARED ${jni_sources})
  target_include_directories(rpmemjni SYSTEM PRIVATE ${JNI_INCLUDE} ${JNI_INCLUDE}/linux)
  target_link_libraries(rpmemjni PRIVATE rpmem_core)

  # glibc 2.32 and 2.34 moved these functions into libc under new versions, which RHEL 8 lacks. The
  # linker finds them first in stand-ins for their old homes, so any glibc's will do at run time.
  # The stand-ins are never shipped or loaded.
  function(link_from_old_home library soversion)
    list(TRANSFORM ARGN REPLACE "(.+)" "extern \"C\" void \\1() {}\n")
    list(JOIN ARGN "" functions)
    file(GENERATE OUTPUT old_${library}.cpp CONTENT "${functions}")
    add_library(old_${library} SHARED "${CMAKE_CURRENT_BINARY_DIR}/old_${library}.cpp")
    set_target_properties(old_${library} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${soversion}
                          CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY stand-ins)
    target_link_libraries(rpmemjni PRIVATE old_${library})
  endfunction()
  link_from_old_home(dl 2 dlerror dlopen dlsym)
  link_from_old_home(pthread 0 pthread_once pthread_setname_np pthread_sigmask)

  # nodelete: progress threads may outlive the class loader.
  target_link_options(rpmemjni PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
                                       LINKER:-z,max-page-size=65536)
  set_target_properties(rpmemjni PROPERTIES SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY
                        "${RPMEM_RESOURCES}/io/rpmem/jni/linux-${CMAKE_SYSTEM_PROCESSOR}")
endif()

if(RPMEM_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB test_sources CONFIGURE_DEPENDS src/test/cpp/*.cpp)
  add_executable(rpmem_tests ${test_sources})
  # GoogleTest's macros take far longer to optimise than the tests take to run.
  target_compile_options(rpmem_tests PRIVATE -O0)
  target_link_libraries(rpmem_tests PRIVATE rpmem_core GTest::GTest GTest::Main)
  enable_testing()
  add_test(NAME rpmem_tests COMMAND rpmem_tests)
endif()
