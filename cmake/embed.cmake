# Writes FILES into the C source OUTPUT as the table SYMBOL. Run by hb_embed.

set(arrays "")
set(entries "")
set(index 0)
foreach(path ${FILES})
  get_filename_component(name ${path} NAME)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char file${index}[] = {${bytes}0};\n")
  string(APPEND entries "{\"${name}\", (const char *)file${index}, sizeof file${index} - 1},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE ${OUTPUT} "#include \"core/embedded.h\"\n${arrays}const hb_embedded ${SYMBOL}[] = {\n${entries}{0}};\n")
