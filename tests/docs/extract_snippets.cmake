# extract_snippets(page folder result): writes each ```c and ```cpp block of a Markdown page to a source file in
# `folder`, and appends the files to the list `result`. A ```c cpp block gives one file for each language. A compiler's
# errors name the page and its line.
# A block with a statement in its first column is a fragment: it becomes a function body, after prelude.h.
function(extract_snippets page folder result)
    cmake_path(GET page STEM stem)
    file(READ ${page} text)
    string(PREPEND text "\n")
    set(line 0)
    while(text MATCHES "\n *```(c|cpp|c cpp)\n")
        string(REPLACE " " ";" languages ${CMAKE_MATCH_1})
        string(FIND "${text}" "${CMAKE_MATCH_0}" fence)
        string(LENGTH "${CMAKE_MATCH_0}" fence_length)
        math(EXPR start "${fence} + ${fence_length}")
        string(SUBSTRING "${text}" 0 ${start} before)
        string(SUBSTRING "${text}" ${start} -1 text)
        string(REGEX REPLACE "[^\n]" "" line_ends "${before}")
        string(LENGTH "${line_ends}" lines_before)
        math(EXPR line "${line} + ${lines_before}")

        string(FIND "${text}" "```" length)
        string(SUBSTRING "${text}" 0 ${length} code)
        set(source "#line ${line} \"${page}\"\n${code}")
        if("\n${code}" MATCHES "\n((while|for|if) |(gpulap_|GPULAP_|vk)[A-Za-z_]+)\\(")
            string(REGEX MATCHALL "#include [^\n]*" includes "${code}")
            list(APPEND includes "#include \"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/prelude.h\"")
            list(JOIN includes "\n" includes)
            set(source "${includes}\nvoid fragment(void) {\n${source}\n}")
        endif()

        file(WRITE ${folder}/snippet "${source}\n")
        foreach(language ${languages})
            set(file ${folder}/${stem}-${line}.${language})
            file(COPY_FILE ${folder}/snippet ${file} ONLY_IF_DIFFERENT) # so that a build does not compile it again
            list(APPEND ${result} ${file})
        endforeach()
    endwhile()
    set(${result} ${${result}} PARENT_SCOPE)
endfunction()
