# Lets TARGET, and what links it, include FOLDER's headers as "NAME/...". The source root is on no include path, so
# a target can include only what it links.
function(poolfft_expose target folder name)
  string(MAKE_C_IDENTIFIER ${name} root)
  set(root ${PROJECT_BINARY_DIR}/layers/${root})
  get_filename_component(parent ${root}/${name} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${folder} ${root}/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}>)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
endfunction()

function(poolfft_expose_folder target)
  get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  poolfft_expose(${target} ${CMAKE_CURRENT_SOURCE_DIR} ${name})
endfunction()

# poolfft_part(FOLDER source...): makes the static library poolfft_<this folder>_<FOLDER> from sources in FOLDER. It
# can include itself and `below`, which then becomes this part. So a layer's parts depend in the order of these calls.
function(poolfft_part folder)
  get_filename_component(layer ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(target poolfft_${layer}_${folder})
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_library(${target} STATIC ${ARGN})
  target_link_libraries(${target} PUBLIC ${below})
  poolfft_expose(${target} ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${layer}/${folder})
  set(below ${target} PARENT_SCOPE)
endfunction()

# Makes the static library poolfft_<this folder> from the given sources.
function(poolfft_layer)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_library(poolfft_${folder} STATIC ${ARGN})
  poolfft_expose_folder(poolfft_${folder})
endfunction()
