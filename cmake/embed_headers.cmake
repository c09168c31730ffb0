# cmake -DROOT=templates/include -DOUTPUT=headers.cpp -P embed_headers.cmake
# Writes the definition of embedded_headers(), which compiler/jit/headers.hpp declares.
file(GLOB_RECURSE paths RELATIVE ${ROOT} ${ROOT}/*.hpp)
foreach(path IN LISTS paths)
  file(READ ${ROOT}/${path} text)
  string(APPEND headers "      {\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"compiler/jit/headers.hpp\"

std::span<const tulle::jit::Header> tulle::jit::embedded_headers() {
  static constexpr Header headers[] = {
${headers}  };
  return headers;
}
")
