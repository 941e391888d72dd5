#include "core/io/tables/table.h"

#include "core/io/tables/cube_file.h"
#include "tests/io/support.h"

namespace tl::test {
namespace {

std::string refusalToParse(std::string_view text) {
    return refusalOf([text] { parseTable(text); });
}

void expectTables(const NumberArray& expected, const std::vector<std::string>& forms) {
    const ScratchDir scratch;
    for (const std::string& form : forms) {
        writeFile(scratch / "table.csv", form);
        const NumberArray table = loadArray({scratch / "table.csv"});
        EXPECT_EQ(table.shape, expected.shape) << form;
        EXPECT_EQ(table.values, expected.values) << form;
    }
}

TEST(Tables, AsSpreadsheetsSaveThemEqualTheCleanOne) {
    const std::u16string_view utf16 = u"\uFEFFGröße\r\n0,5\t-1\t0,1\r\n2\t0\t1024\r\n";
    expectTables(
        {{2, 3}, {0.5, -1, 0.1, 2, 0, 1024}},
        {"0.5,-1,0.1\n2,0,1024\n", "0,5;-1;0,1\n2;0;1024", "0,5;-1;0,1\n2;0;1.024", "0.5;-1;0.1\n2;0;1024",
         "0.5\t-1\t0.1\n2\t0\t1,024\n", "0,5\t-1\t0,1\r2\t0\t1\u00A0024\r",
         "\uFEFF0.5,-1,0.1\r\n2,0,1024\r\n", "\"0,5\",\"-1\",\"0,1\"\n\"2\",\"0\",\"1024\"\n",
         "red,green,blue\n0.5,-1,0.1\n2,0,1024\n",
         "sep=;\nGr\366\337e 2 x 3;;\n;;\n0,5;-1;0,1\n\n2;0;1024\n;;\n", ",,,,\n,0.5,-1,0.1,\n,2,0,1024,\n",
         "row,a,b,c,remark\ntop,0.5,-1,0.1,checked\nbottom,2,0,1024,new\n",
         std::string(reinterpret_cast<const char*>(utf16.data()), 2 * utf16.size())});
}

TEST(Tables, AsPeopleTypeThemEqualTheCleanOne) {
    expectTables(
        {{2, 3}, {0.5, -1, 0.1, 2, 0, 1024}},
        {"  .5  -1\t 1e-1\n +2   0.  1.024E+03 \n", "0,5 -1 0,1\n2 0 1024\n", "0.5, −1, 0.1,\n2, 0, 1024\n",
         "# made in 2024\n1/2 -1 1/10  # first row\n2 0 1024\n", "[[0.5, -1, 0.1],\n [2, 0, 1024]]\n",
         "[[0.5, -1, 0.1], [2, 0, 1024]]", "Edge kernel, version 2\n0.5 -1 0.1\n2 0 1024\n",
         "```\n| a | b | c |\n|---|---|---|\n| 0.5 | -1 | 0.1 |\n| 2 | 0 | 1024 |\n```\n"});
}

TEST(Tables, OneColumnWithDecimalCommasIsToldFromTwoColumns) {
    expectTables({{3, 1}, {0, 0.25, 1.5}}, {"0\n0.25\n1.5\n", "gain\n0\n0,25\n1,5\n", "0,00\n0,25\n1,50\n"});
    expectTables({{3, 2}, {0, 0, 128, 200, 255, 255}}, {"0,0\n128,200\n255,255\n"});
    expectTables({{2, 2}, {0, 5, 0, 25}}, {"0, 5\n0, 25\n", "x,y\n0,5\n0,25\n"});
    EXPECT_THAT(refusalToParse("\n0,25\n0,5\n0,25\n"),
                HasSubstr("line 2: '0,25' could be one number or two"));
}

TEST(Tables, AmbiguousMarksAreRefusedWithTheirLine) {
    EXPECT_THAT(refusalToParse("1;2\n3;1.024\n"),
                HasSubstr("line 2: '1.024' could be a fraction or thousands"));
    EXPECT_THAT(refusalToParse("1\t2\n3\t1,024\n"), HasSubstr("line 2: '1,024' could be"));
    EXPECT_THAT(refusalToParse("0.5;2\n3;0,5\n"), HasSubstr("line 2: '0,5' has a decimal comma"));
    EXPECT_THAT(parseTable("1.024,2").numbers.values, ElementsAre(1.024, 2));
}

TEST(Tables, ABadCellIsNeverSkipped) {
    EXPECT_THAT(refusalToParse("1,2,3\r\n\r\n4,5\r\n"), HasSubstr("line 3: the row's length is 2"));
    EXPECT_THAT(refusalToParse("1,2,3\n4,,6\n"), HasSubstr("line 2: a cell is empty"));
    EXPECT_THAT(refusalToParse("l,2\n3,4\n"), HasSubstr("line 1: 'l' is not a number"));
    EXPECT_THAT(refusalToParse("1,2\n3,4\nTotal,6\n"), HasSubstr("line 3: 'Total'"));
    EXPECT_THAT(refusalToParse("[[[1, 2]], [[3, 4]]]"), HasSubstr("line 1"));
    EXPECT_THAT(refusalToParse("a,b\n"), HasSubstr("no rows of numbers"));
    for (const std::string cell : {"n/a", "#N/A", "#DIV/0!", "1.2.3", "(1)", "50%", "１", "1/0"}) {
        EXPECT_THAT(refusalToParse(cell + "\n1\n2\n"), HasSubstr("line 1: '" + cell + "' is not a number"));
    }
}

TEST(Tables, AFirstRowWithOneMistypedNumberIsNoTitle) {
    for (const char* text :
         {"1O\n2\n", "O.5\n2\n", "0.5x\n2\n", "l0\n2\n", "1,2x,3\n4,5,6\n", "1 x 3\n4 5 6\n",
          "top,1x,2\nlow,3,4\n", "top,x,2\nlow,3,4\n", "-l,0,1\n-2,0,2\n-1,0,1\n", ",2,3\n4,5,6\n"}) {
        EXPECT_THAT(refusalToParse(text), HasSubstr("line 1: ")) << text;
    }
    EXPECT_THAT(refusalToParse("a,b\n,0\n3,4\n"), HasSubstr("line 2: a cell is empty"));
    expectTables({{2, 1}, {1, 2}}, {"x1\n1\n2\n", "gain\n1\n2\n"});
    expectTables({{2, 2}, {1, 2, 3, 4}}, {"3x3\n1,2\n3,4\n", "1x,2x\n1,2\n3,4\n"});
}

TEST(Cubes, VideoRangeMovesTheDomainAndTheEntries) {
    const std::string table = "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n";
    const Cube::Table taking = parseCube("LUT_IN_VIDEO_RANGE\n" + table).shaper;
    EXPECT_DOUBLE_EQ((64 + 876 * taking.low[1]) / 1023, 0);
    EXPECT_DOUBLE_EQ((64 + 876 * taking.high[1]) / 1023, 1);
    EXPECT_THAT(taking.entries, ElementsAre(0, 0, 0, 1, 1, 1));
    const Cube::Table giving = parseCube("LUT_OUT_VIDEO_RANGE\n" + table).shaper;
    EXPECT_THAT(giving.low, ElementsAre(0, 0, 0));
    EXPECT_DOUBLE_EQ(giving.entries.front(), -64.0 / 876);
    EXPECT_DOUBLE_EQ(giving.entries.back(), 959.0 / 876);
}

TEST(Tables, LoadAsTensorsInATypeThatKeepsTheirValues) {
    const ScratchDir scratch;
    const auto load = [&](const char* text) {
        writeFile(scratch / "t.txt", text);
        return loadTensor({scratch / "t.txt"});
    };
    EXPECT_EQ(load("1 0.5").tensor.desc().text(), "1×2 f32 hw");
    EXPECT_THAT(linesOf(load("1 0.5").notes), IsEmpty());
    EXPECT_THAT(linesOf(load("1 0.1").notes), Contains(HasSubstr("rounded to f32")));
    EXPECT_THAT(load("-1 16777217").tensor.values(), ElementsAre(-1, 16777217));
    EXPECT_THAT(refusalOf([&] { load("1\nx\n"); }), HasSubstr("t.txt: line 2"));
}

}  // namespace
}  // namespace tl::test
