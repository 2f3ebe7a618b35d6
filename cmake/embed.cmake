# Writes build/embedded/<name>: one `{"path", R"(text)"},` entry a file, for a table in the library.
function(coldfield_embed name)
  set(entries "")
  foreach(path ${ARGN})
    file(READ ${PROJECT_SOURCE_DIR}/${path} text)
    string(REGEX REPLACE "^libcommon/" "" key ${path})
    string(APPEND entries "{\"${key}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  endforeach()
  file(WRITE ${PROJECT_BINARY_DIR}/embedded/${name}.new "${entries}")
  file(COPY_FILE ${PROJECT_BINARY_DIR}/embedded/${name}.new ${PROJECT_BINARY_DIR}/embedded/${name}
       ONLY_IF_DIFFERENT)
endfunction()
