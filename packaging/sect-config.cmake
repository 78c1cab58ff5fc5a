# find_package(sect) gives:
#   sect::sect       the header sect.h
#   sect::fortran    the module sect, if the project has enabled Fortran
#   sect_EXECUTABLE  the sect command
#   sect_AGENT       libsect.so, which is to be preloaded and never linked

get_filename_component(_sect_prefix "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_sect_prefix "${_sect_prefix}/../../../.." ABSOLUTE)
set(sect_EXECUTABLE "${_sect_prefix}/bin/sect")
set(sect_AGENT "${_sect_prefix}/lib/libsect.so")

if(NOT TARGET sect::sect)
    add_library(sect::sect INTERFACE IMPORTED)
    set_target_properties(sect::sect PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${_sect_prefix}/include")
endif()

# A compiled module suits only the compiler that made it, so the project builds its own.
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET sect::fortran)
    add_library(sect_fortran STATIC EXCLUDE_FROM_ALL "${_sect_prefix}/include/sect.f90")
    set_target_properties(sect_fortran PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/sect-module"
        INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}/sect-module")
    add_library(sect::fortran ALIAS sect_fortran)
endif()

unset(_sect_prefix)
