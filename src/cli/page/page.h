/* The page as texts, which embed_page.cmake makes from the files of this folder. */
#ifndef GPULAP_CLI_PAGE_H
#define GPULAP_CLI_PAGE_H

extern const unsigned char page_whole[];                               /* the one file of `report --html` */
extern const unsigned char page_markup[], page_style[], page_script[]; /* the three that `view` serves */

#endif
