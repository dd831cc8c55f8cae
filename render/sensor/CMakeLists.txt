pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libdeflate libturbojpeg)
roadlens_library(sensor roadlens_actors roadlens_assets roadlens_post roadlens_shade
                 PkgConfig::codecs)
# Vectorizes stb_image_write's row filter.
set_source_files_properties(encode_files.cc PROPERTIES COMPILE_OPTIONS -O3)
