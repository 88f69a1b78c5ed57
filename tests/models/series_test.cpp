#include <cmath>

#include "support.hpp"

namespace weft::test {
namespace {

Numbers values_in(const std::string& text, const SeriesOptions& options = {}) {
  return read_series(table_from(text), options).values;
}

Series sunspots() { return read_series(read_table(shipped("sunspots"))); }

TEST_CASE("windows of values, changes and signs") {
  const Numbers values{1, 4, 2, 2, 7};
  const auto last_row = [&](Window window) {
    const Table table = sliding_windows(values, 2, window, 3);
    return fmt::format("{} {} {} {}", table.rows(), table["lag2"].text(1), table["lag1"].text(1),
                       table["next"].text(1));
  };
  CHECK(last_row(Window::values) == "2 2 2 7");
  CHECK(last_row(Window::changes) == "2 -2 0 5");
  CHECK(last_row(Window::signs) == "2 -1 0 up");
  CHECK(sample_ticks(Numbers{0, 0.5, 1, 1.5, 1, 0.4, 3}, 1) == Numbers{0, 1.5, 0.4, 3});
}

TEST_CASE("rows are put in the order of their times") {
  const Numbers ordered{1, 2, 3};
  CHECK(values_in("when,v\n2024-03-31,3\n2024-02-29,2\n2024-01-31,1\n") == ordered);
  CHECK(values_in("year,v\n2002,3\n2000,1\n2001,2\n") == ordered);
  CHECK(values_in("d,v\n1/2/2024,2\n31/1/2024,1\n2/2/2024,3\n") == ordered);
  CHECK(values_in("d,v\n1/1/2024,2\n12/1/2023,1\n2/1/2024,3\n") == ordered);
  CHECK(values_in("d,v\n2024-01-08,3\n2024-01-05,2\n2024-01-04,1\n") ==
        ordered);  // Over a weekend.
  CHECK(values_in("d,v\n2024-01-01 23:00,1\n2024-01-02 01:00,3\n2024-01-02 00:00,2\n") == ordered);
  CHECK(values_in("q,v\n2024-Q2,3\n2024-Q1,2\n2023-Q4,1\n") == ordered);
  CHECK(values_in("q,v\nQ2 2024,3\nQ1 2024,2\nQ4 2023,1\n") == ordered);
  CHECK(values_in("w,v\n2021-W01,3\n2020-W53,2\n2020-W52,1\n") == ordered);
  CHECK(values_in("date,v\n20240201,3\n20240131,2\n20240130,1\n") == ordered);
  CHECK(values_in("month,v\n202401,3\n202312,2\n202311,1\n") == ordered);
  CHECK(values_in("d,v\n2024-01-02T00:00:00.000Z,2\n2024-01-01T00:00:00.000Z,1\n") ==
        Numbers{1, 2});
  check_contains(read_series(table_from("term,v\nlate,2\nearly,1\n")).notices.at(0),
                 {"no column of times"});
  CHECK(values_in("v,n\n3,30\n1,10\n2,20\n", {.column = "v", .time = "n"}) == ordered);
}

TEST_CASE("times in other spellings") {
  for (const auto& [first, second, third] : std::vector<std::array<const char*, 3>>{
           {"2021 DEC", "2022 JAN", "2022 FEB"},
           {"Dec-2022", "Jan-2023", "Feb-2023"},
           {"November 2022", "December 2022", "January 2023"},
           {"2021 Q4", "2022 Q1", "2022 Q2"},
           {"3Q2021", "4Q2021", "1Q2022"},
           {"2021M12", "2022M01", "2022M02"},
           {"2021-H2", "2022-H1", "2022-H2"},
           {"Sat 30th Dec 2023", "Sun 31st Dec 2023", "Mon 1st Jan 2024"},
           {"31-Dec-23", "1-Jan-24", "2-Jan-24"},
           {"2024-01-01 23:59:59.75", "2024-01-02 00:00:00", "2024-01-02 00:00:00.25"},
           {"2024-01-01 23:00", "2024-01-01 24:00", "2024-01-02 01:00"},
           {"1/13/2024 11:00 AM", "1/13/2024 12:00 PM", "1/13/2024 1:00 PM"},
           {"2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00", "2024-03-31T02:00Z"},
           {"2000.3", "2000.4", "2001.1"},
           {"11.2021", "12.2021", "01.2022"},
           {"210130", "210131", "210201"},
           {"20210311T230000Z", "20210312T000000Z", "20210312T010000Z"},
           {"3/13/2021 11 PM EST", "3/14/2021 12 AM EST", "3/14/2021 2 AM EDT"},
           {"202401312300", "202402010000", "202402010100"},
           {"1700000000123456789", "1700000001123456789", "1700000002123456789"}}) {
    INFO(std::string(first));
    CHECK(values_in(fmt::format("date,v\n{},3\n{},1\n{},2\n", third, first, second)) ==
          Numbers{1, 2, 3});
  }
}

TEST_CASE("times in several columns, or in the last") {
  for (const char* text :
       {"year,month,v\n2021,1,3\n2020,11,1\n2020,12,2\n",
        "Month,Year,v\nJan,2021,3\nNov,2020,1\nDec,2020,2\n",
        "year,quarter,v\n2021,1,3\n2020,3,1\n2020,4,2\n",
        "Year,Period,v\n2021,M01,3\n2020,M11,1\n2020,M12,2\n",
        "year,week,v\n2021,1,3\n2020,52,1\n2020,53,2\n",
        "year,month,day,v\n2020,3,1,3\n2020,2,28,1\n2020,2,29,2\n",
        "year,month,day,hour,v\n2020,3,1,0,3\n2020,2,29,22,1\n2020,2,29,23,2\n",
        "Date,Time,v\n2020-03-01,00:00,3\n2020-02-29,22:00,1\n2020-02-29,23:00,2\n",
        "Date;Time;v\n14/03/2004;00.00.00;3\n13/03/2004;22.00.00;1\n13/03/2004;23.00.00;2\n",
        "date,time,v\n20200301,0,3\n20200229,2300,1\n20200229,2330,2\n",
        "day,hour,v\n8,0,3\n7,0,1\n7,12,2\n",
        "v,when\n3,2020-03\n1,2020-01\n2,2020-02\n",
        "v,year\n3,2003\n1,2001\n2,2002\n",
        "v,t\n3,7\n2,6\n1,5\n",
        "v,year,month\n3,2021,1\n1,2020,11\n2,2020,12\n",
        "year,T,v\n2001,9,1\n2002,7,2\n2003,8,3\n",
        "YY,MM,DD,hh,mm,v\n21,3,2,0,0,3\n21,3,1,23,40,1\n21,3,1,23,50,2\n",
        "updated,TIME_PERIOD,v,notes\n2024-05-01,2003,3,\n2024-05-01,2002,2,\n2024-05-01,2001,1,\n",
        "MESS_DATUM,v\n20200301,3\n20200229,2\n20200228,1\n",
        "Date,Period,v\n2020-01-02,1,3\n2020-01-01,1,1\n2020-01-01,2,2\n",
        "YEAR,WEEK,v\n2014,52,1\n2014,53,2\n2015,1,3\n",
        "year,time\n2003,3\n2001,1\n2002,2\n"}) {
    INFO(std::string(text));
    CHECK(values_in(text) == Numbers{1, 2, 3});
  }
  CHECK(values_in("hour,lap,v\n23,4:39,1\n0,2:30,2\n23,9:19,3\n") == Numbers{1, 2, 3});
  CHECK(values_in("run,lap,v\n2,1,3\n1,1,1\n1,2,2\n", {.time = "run,lap"}) == Numbers{1, 2, 3});
  check_error([] { values_in("year,month,v\n2020,9,1\n2020,10,2\n2020,11,3\n2021,1,4\n"); },
              {"gap", "\"2020 11\""});
  check_error([] { values_in("year,quarter,v\n2020,2,1\n2020,3,2\n2020,4,3\n2020,1,4\n"); },
              {"financial year"});
  check_error([] { values_in("time,v\n23:00,1\n00:00,2\n01:00,3\n"); }, {"no date"});
}

TEST_CASE("gaps, repeated times and short series are refused") {
  const std::string gapped = "year,v\n2000,1\n2001,2\n2002,3\n2005,4\n";
  check_error([&] { values_in(gapped); },
              {"gap", "\"2002\"", "\"2005\"", "SeriesOptions::allow_gaps"});
  CHECK(values_in(gapped, {.allow_gaps = true}).size() == 4);
  check_error([] { values_in("year,v\n2000,1\n2001,\n2002,3\n"); }, {"row 2", "gap"});
  check_error([] { values_in("v\n1\n\n3\n"); }, {"line 3", "gap"});
  check_error([] { values_in("date,v\nlate,2\nearly,1\n"); },
              {"\"late\"", R"(SeriesOptions::time = "none")"});
  check_error([] { values_in("year,v\n2000,1\n2000,2\n"); }, {"rows 1 and 2", "same time"});
  check_error([] { values_in("d,v\n1/2/2024,1\n2/1/2024,2\n"); }, {"day or the month first"});
  check_error([] { values_in("d,v\n2024-01-01,1\n2024-02-30,2\n"); }, {"row 2", "2024-02-30"});
  check_error([] { values_in("d,v\nDec-68,1\nJan-69,2\n"); }, {"century"});
  check_error([] { forecast({.values = Numbers(30, NAN)}); }, {"value 1", "nan"});
  check_error([] { forecast({.values = Numbers(30, 1)}, {.window = Window::signs}); },
              {"every step", "level"});
  check_error([] { forecast({.values = Numbers(15, 1)}, {.lags = 12}); },
              {"15 values", "12 lags", "at least 18"});
}

TEST_CASE("the held-out values play no part in the fit") {
  Series changed = sunspots();
  for (std::size_t i = changed.values.size() - 35; i < changed.values.size(); ++i)
    changed.values[i] = 1000 - 3 * changed.values[i];
  const Folder folder;
  for (const char* model : {"", "mlp"}) {
    const Forecast first = forecast(sunspots(), {.holdout = 35, .model = model});
    const Forecast second = forecast(changed, {.holdout = 35, .model = model});
    first.forecaster.model().save(folder.path("first"));
    second.forecaster.model().save(folder.path("second"));
    CHECK(contents_of(folder.path("first")) == contents_of(folder.path("second")));
    CHECK(first.held_out[0] == second.held_out[0]);
    CHECK(first.score != second.score);
  }
}

TEST_CASE("sunspots have their known baselines") {
  const Forecast result = forecast(sunspots(), {.holdout = 35});
  CHECK(gap({result.persistence, result.linear}, {25.26, 13.92}) < 0.002);
  CHECK(result.score < 1.15 * result.linear);
}

TEST_CASE("a trend and a season are carried several steps ahead") {
  const auto truth = [](int t) { return 100 + 2 * t + 10 * std::sin(t * M_PI / 3); };
  Series series;
  for (int t = 0; t < 120; ++t) series.values.push_back(truth(t));
  CHECK(gap(forecast(series, {.horizon = 3}).ahead, {truth(120), truth(121), truth(122)}) < 1e-3);
  CHECK(forecast(series, {.model = "mlp"}).forecaster.window() == Window::changes);
  CHECK(forecast(series, {.settings = {{"hidden", "4"}}}).forecaster.model().kind() == "mlp");

  const Forecast signs =
      forecast(series, {.holdout = 12, .horizon = 5, .window = Window::signs, .model = "svm"});
  CHECK(signs.score == 1);
  CHECK(signs.ahead == Numbers{1, 1, 1, -1, -1});
}

}  // namespace
}  // namespace weft::test
