# Puts the page's style and script inside it, and writes its bytes as a C initialiser: cmake -DOUTPUT=FILE -P this.
file(READ ${CMAKE_CURRENT_LIST_DIR}/page/report.html page)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page/report.css style)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page/report.js script)
string(REPLACE [[<link rel="stylesheet" href="report.css">]] "<style>\n${style}</style>" page "${page}")
string(REPLACE [[<script src="report.js">]] "<script>\n${script}" page "${page}")
string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "${bytes}\n")
