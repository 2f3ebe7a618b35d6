#include "io/table_file.hpp"

#include "support/errors.hpp"

namespace coldfield::io {
namespace {

TEST(Table, ReadsLikeACleanOneHoweverItWasSaved) {
  for (const char* text : {
           "x,y\n1.5,2\n-3,40\n",
           "\xEF\xBB\xBF\"X\";\"Y (um)\"\r\n1,5;2\r\n;\r\n-3;4,0E+01",
           "Spots, run 3\n\nx\ty\t\r1.5\t+2\t\r-3\t40\t\r",
           "# made by hand\n# x y\n  1.5   2\n# 7 8\n -3  40\n",
           ",x,y,label\n,1.5,2,left\n,-3,40,right\n",
           "x,y\n\"1,5\",2\n−3,40\n",
       }) {
    const Table table = parse_table(text);
    EXPECT_EQ(table.names, (std::vector<std::string>{"x", "y"})) << text;
    EXPECT_EQ(table.columns, (std::vector<std::vector<double>>{{1.5, -3}, {2, 40}})) << text;
  }
  EXPECT_EQ(parse_table("x [mm],y\n1,2").units[0], "mm");
  EXPECT_EQ(parse_table("x,y\n-,um\n1,2").units[1], "um");
  EXPECT_EQ(parse_table("1,2\n3,4").columns[1][0], 2);
}

TEST(Table, NamesWhatIsWrongOrAmbiguous) {
  for (const auto& [text, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"x;y\n1,234;2\n", "line 2: '1,234' may have a decimal comma"},
           {"x,y\n1,2\n3\n", "line 3, column 2"},
           {"x,y\n1,2\n3,nan\n", "not a finite number"},
           {"1,2o\n3,4\n", "line 1 mixes"},
           {"x,y\n1,2\n#N/A,4\n", "line 3, column 1"},
           {"x,y\n", "no rows"},
           {std::string("x\0,\0", 4), "UTF-8"},
       }) {
    EXPECT_TRUE(fails_with(message, [&] { parse_table(text); })) << text;
  }
}

}  // namespace
}  // namespace coldfield::io
