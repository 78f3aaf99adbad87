from clinic_app.chart.presenters.trends import Trends
from tests.app.screening.taking import absent, complete, page_of, reply, start_rating


def test_a_result_and_its_disclosure_join_the_charts_time_axis(browser, patient):
    complete(browser, reply(browser, start_rating(browser, patient), 3), absent)
    series = Trends(patient).series
    [result], [disclosure] = series["questionnaires"], series["suicidality"]
    assert "no psychotic symptoms reported" in result.words
    assert disclosure.value in "1234"
    assert result.url == disclosure.url == page_of("questionnaire")
