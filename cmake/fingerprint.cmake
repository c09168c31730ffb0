# cmake "-DHEADERS=a.hpp;b.hpp" -DVERSION=1.2.3 -DOUTPUT=fingerprint.cpp -P fingerprint.cmake
# Writes the definition of runtime_fingerprint(), which <tulle/emitted.hpp> declares.
foreach(header IN LISTS HEADERS)
  file(READ ${header} text)
  string(SHA256 hash "${hash}${text}")
endforeach()
string(SUBSTRING ${hash} 0 12 hash)
file(WRITE ${OUTPUT} "#include <tulle/emitted.hpp>

std::string_view tulle::emitted::runtime_fingerprint() { return \"${VERSION}-${hash}\"; }
")
