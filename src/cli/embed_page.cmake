# Writes the page's bytes as C initialisers into the current folder: the one file of `report --html`, and the three that
# `view` serves. cmake -DSCRIPTS=A.js,B.js -P this.
set(folder ${CMAKE_CURRENT_LIST_DIR}/page)
file(READ ${folder}/report.html markup)
file(READ ${folder}/report.css style)
set(script "")
string(REPLACE "," ";" SCRIPTS ${SCRIPTS})
foreach(name IN LISTS SCRIPTS)
    file(READ ${folder}/${name} part)
    string(APPEND script "${part}\n")
endforeach()

string(REPLACE [[<link rel="stylesheet" href="report.css">]] "<style>\n${style}</style>" page "${markup}")
string(REPLACE [[<script src="report.js">]] "<script>\n${script}" page "${page}")
# The server sends a policy of its own, which allows no inline code.
string(REGEX REPLACE "<meta http-equiv=\"Content-Security-Policy\"[^>]*>\n" "" markup "${markup}")

foreach(name page markup style script)
    string(HEX "${${name}}" bytes)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    file(WRITE ${name}.inc "${bytes}\n")
endforeach()
