# Writes page.c, which defines what page/page.h declares, into the current folder: cmake -DSCRIPTS=A.js,B.js -P this.
set(folder ${CMAKE_CURRENT_LIST_DIR}/page)
file(READ ${folder}/report.html markup)
file(READ ${folder}/report.css style)
set(script "")
string(REPLACE "," ";" SCRIPTS ${SCRIPTS})
foreach(name IN LISTS SCRIPTS)
    file(READ ${folder}/${name} part)
    string(APPEND script "${part}\n")
endforeach()

string(REPLACE [[<link rel="stylesheet" href="report.css">]] "<style>\n${style}</style>" whole "${markup}")
string(REPLACE [[<script src="report.js">]] "<script>\n${script}" whole "${whole}")
# The server sends a policy of its own, which allows no inline code.
string(REGEX REPLACE "<meta http-equiv=\"Content-Security-Policy\"[^>]*>\n" "" markup "${markup}")

set(source "#include \"cli/page/page.h\"\n")
foreach(name whole markup style script)
    string(HEX "${${name}}" bytes)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND source "const unsigned char page_${name}[] = {${bytes}0};\n")
endforeach()
file(WRITE page.c "${source}")
