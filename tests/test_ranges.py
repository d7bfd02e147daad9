"""Ranges of hours, amounts, dates and weekdays, and other values that have many spellings."""

import pytest
from test_meaning import table, verdict

CASES = """
+9am-5pm ¦ We're open 9 to 5, Monday to Friday. ¦ PASS
+9am-5pm ¦ We're open 9-5. ¦ PASS
+9am-5pm ¦ We're open nine to five. ¦ PASS
+9am-5pm ¦ Open 09:00–17:00. ¦ PASS
+9am-5pm ¦ Open 9-5pm. ¦ PASS
+9am-5pm ¦ Open 9am until 5. ¦ PASS
+9am-5pm ¦ Open from 9 in the morning until 5 in the afternoon. ¦ PASS
+9am-5pm ¦ It opens at 9 and closes at 5. ¦ PASS
+9am-5pm ¦ It opens at 9am and closes at 5pm. ¦ PASS
+9am-5pm ¦ We close at 5pm and open at 9am. ¦ REVIEW?
+9am-5pm ¦ We close at 9am and open at 5pm. ¦ REVIEW?
+9am-5pm ¦ We're open 5pm to 9am. ¦ FAIL
+9am-5pm ¦ We're open 9pm to 5am. ¦ FAIL
+9am-5pm ¦ Weekdays 9am-6pm, Saturday 10am-5pm. ¦ FAIL
+9am-5pm ¦ We have 9 shops and 5 vans. ¦ FAIL
+9am-5pm ¦ It fell from 9 to 5 dollars. ¦ FAIL
+9am-5pm ¦ We open at 9am. ¦ FAIL
+9am-12pm ¦ Open 9 to noon. ¦ PASS
+9-5pm ¦ Open 9am to 5pm. ¦ PASS
+9am-5:30pm ¦ Open 9-5:30. ¦ PASS
+10pm-6am ¦ Quiet from 22:00 to 06:00. ¦ PASS
+9-5 ¦ Open 9am to 5pm. ¦ PASS
+9 to 5 ¦ Open 9:00-17:00. ¦ PASS
+9:00-18:00 ¦ Работаем с 9 утра до 6 вечера. ¦ PASS
+9:00-18:00 ¦ Работаем с 9 до 18. ¦ PASS
+9:00-18:00 ¦ Работаем с 9 до 18 часов. ¦ PASS
+9:00-18:00 ¦ Работаем с 9.00 до 18.00. ¦ PASS
+9:00-18:00 ¦ Работаем с 9-00 до 18-00. ¦ PASS
+9:00-18:00 ¦ Работаем с девяти до шести. ¦ PASS
+9:00-18:00 ¦ Работаем с 18:00 до 9:00. ¦ FAIL
+с 9 до 18 ¦ Работаем с 9 утра до 6 вечера. ¦ PASS
+с 9 до 18 ¦ Работаем 09:00–18:00. ¦ PASS
+с 9 до 18 ¦ Работаем с 18:00 до 9:00. ¦ FAIL
+с 9 утра до 6 вечера ¦ Работаем 9:00–18:00. ¦ PASS
+с 9:00 до 18:00 ¦ Открываемся в 9, закрываемся в 18. ¦ PASS
+from 9am to 5pm ¦ Open 9-5. ¦ PASS
+Mon-Fri 9am-5pm ¦ We're open 9 to 5, Monday to Friday. ¦ REVIEW?
-9am-5pm ¦ We're open 9 to 5. ¦ FAIL
+5-7 business days ¦ Allow at least 5 and at most 7 business days. ¦ PASS
+5-7 business days ¦ Between 5 and 7 business days. ¦ PASS
+5-7 business days ¦ Five to seven working days. ¦ PASS
+5-7 business days ¦ Usually 5 business days, sometimes 7. ¦ REVIEW?
+5-7 business days ¦ No more than 7 business days, and no fewer than 5. ¦ REVIEW?
+5-7 business days ¦ In 5-7 days. ¦ REVIEW?
+5-7 business days ¦ In 5-7 calendar days. ¦ FAIL
+5-7 business days ¦ In 5-7 weeks. ¦ FAIL
+5-7 business days ¦ Express 3-5 business days, standard 7-10 business days. ¦ FAIL
+5-7 business days ¦ In 7 business days. ¦ FAIL
+5-7 days ¦ In 5 hours to 7 days. ¦ FAIL
+5-7 days ¦ From 5 days to a week. ¦ PASS
+1-2 weeks ¦ In 7-14 days. ¦ PASS
+1-2 days ¦ In 24 to 48 hours. ¦ PASS
+1-2 days ¦ In a day or two. ¦ PASS
+5-7 рабочих дней ¦ От 5 до 7 рабочих дней. ¦ PASS
+5-7 рабочих дней ¦ Не меньше 5 и не больше 7 рабочих дней. ¦ PASS
+5-7 рабочих дней ¦ От 5-ти до 7-ми рабочих дней. ¦ PASS
+$10-$20 ¦ Between 10 and 20 dollars. ¦ PASS
+$10-20 ¦ A minimum of $10 and a maximum of $20. ¦ PASS
+$10-$20 ¦ It is €10-20. ¦ FAIL
+$10-$20 ¦ Shipping is $10 and $20 is the fee. ¦ REVIEW?
+$5-7 million ¦ From $5,000,000 to $7,000,000. ¦ PASS
+60-65k ¦ BTC ranged between 60,000 and 65,000. ¦ PASS
+60000-65000 ¦ BTC is at 60-65k. ¦ PASS
+67000-68000 ¦ Support is 67,000 and resistance is 68,000. ¦ REVIEW?
+5.25-5.50% ¦ The range is 5.25% to 5.5%. ¦ PASS
+2-3% ¦ It fell from 3% to 2%. ¦ REVIEW?
+1.0850-1.0900 ¦ Range: 1.085–1.09. ¦ PASS
+March 5-7 ¦ From 5 March to 7 March. ¦ PASS
+March 5-7 ¦ It is on March 5-7. ¦ PASS
+March 5-7 ¦ It starts on March 5 and ends on March 7. ¦ PASS
+March 5-7 ¦ From March 5 to March 9. ¦ FAIL
+Dec 24 - Jan 2 ¦ Closed from 24 December until 2 January. ¦ PASS
+Dec 24 - Jan 2 ¦ Open from 2 January until 24 December. ¦ FAIL
+5-7 марта ¦ С 5 по 7 марта. ¦ PASS
+с 1 по 8 января ¦ Закрыто 1–8 января. ¦ PASS
+Mon-Fri ¦ Open Monday to Friday. ¦ PASS
+Monday to Friday ¦ Open Mon–Fri. ¦ PASS
+Mon-Fri ¦ Open on weekdays. ¦ REVIEW?
+пн-пт ¦ С понедельника по пятницу. ¦ PASS
+24/7 ¦ We are open around the clock. ¦ REVIEW?
+24/7 ¦ Open 24 hours a day, 7 days a week. ¦ REVIEW?
+24/7 ¦ Работаем круглосуточно. ¦ REVIEW?
+$9.99/month ¦ It is $9.99 per year. ¦ REVIEW?
+25 bps ¦ A cut of 0.25 percentage points. ¦ PASS
+25 bps ¦ A cut of 25 basis points. ¦ PASS
+-2.5% ¦ BTC fell 2.5%. ¦ PASS
+-2.5% ¦ BTC rose 2.5%. ¦ FAIL
++2.5% ¦ BTC fell 2.5%. ¦ FAIL
+$1.2B ¦ Revenue was $1,200 million. ¦ PASS
+2pm EST ¦ At 2pm PST. ¦ REVIEW?
+5pm ¦ We're open 9-5. ¦ REVIEW?
+9am ¦ We're open 9-5. ¦ REVIEW?
+9am ¦ We're open 9-5pm. ¦ PASS
+5 days ¦ It takes 5-7 days. ¦ REVIEW?
+7 days ¦ It takes 5-7 days. ¦ PASS
+$0 ¦ It is free. ¦ REVIEW?
+1500 руб ¦ Полторы тысячи рублей. ¦ PASS
+48 hours ¦ Within two days. ¦ PASS
+20% off ¦ A 20 percent discount. ¦ REVIEW?
+Q3 2026 ¦ In the third quarter of 2026. ¦ REVIEW?
+18+ ¦ You must be 18 or older. ¦ REVIEW?
+2020-2024 ¦ From 2020 through 2024. ¦ PASS
+555-1234 ¦ Call 555 1234. ¦ PASS
+3pm-5pm ¦ It works for ages 3-5. ¦ REVIEW?
+9am-5pm ¦ **Hours:** 9 a.m. – 5 p.m. ¦ PASS
+9am-5pm ¦ Open between 9 and 5. ¦ PASS
+9am-5pm ¦ Opens: 9am¶Closes: 5pm ¦ REVIEW?
+9am-5pm ¦ Open 9am EST to 5pm EST. ¦ PASS
+9am-5pm ¦ Open 9am-12pm and 1pm-5pm. ¦ FAIL
+9am-5pm ¦ We're closed from 5pm to 9am. ¦ REVIEW?
+9am-5pm ¦ | Mon | 9am | 5pm | ¦ REVIEW?
+9am-5pm ¦ Open Monday - 9am - 5pm. ¦ PASS
+9am-5pm ¦ Call 9 to 5 weekdays. ¦ REVIEW?
+9am-9pm ¦ Open 9 to 9. ¦ PASS
+9:30-16:00 ¦ The session runs 9:30 a.m. to 4 p.m. ET. ¦ PASS
+10:00-22:00 ¦ Работаем с 10 утра до 10 вечера. ¦ PASS
+10:00-02:00 ¦ Работаем с 10 утра до 2 ночи. ¦ PASS
+10:00-14:00 ¦ С 10 утра до 2 дня. ¦ PASS
+8:00-20:00 ¦ Работаем с 8 ч до 20 ч. ¦ PASS
+18:00 ¦ Закрываемся в 18 часов. ¦ PASS
+18:00 ¦ Закрываемся в 6 часов. ¦ REVIEW?
+18:00 ¦ Это займёт 18 часов. ¦ FAIL
+5:30pm ¦ It rose to 5.30. ¦ REVIEW?
+2-3 hours ¦ Come 2pm-3pm. ¦ FAIL
+2-3 часа ¦ От двух до трёх часов. ¦ PASS
+2-3 дня ¦ Два-три дня. ¦ PASS
+2-3 days ¦ Two or three days. ¦ PASS
+30-60 минут ¦ От получаса до часа. ¦ PASS
+$5-7 million ¦ At least $5 and at most $7 million. ¦ PASS
+8:00-20:00 ¦ Работаем 8-20 ч. ¦ PASS
+5-10% ¦ Between 5 and 10 percent. ¦ PASS
+5-10% ¦ It takes 5-10 days. ¦ FAIL
+3-5 ¦ It takes 3 to 5 days. ¦ PASS
+3-5 ¦ It takes 13 to 15 days. ¦ FAIL
+67000-68000 ¦ BTC: $67,000–$68,000. ¦ PASS
+67000-68000 ¦ BTC: 67 000 - 68 000. ¦ PASS
+-5 to 5°C ¦ Keep between -5°C and 5°C. ¦ PASS
+March 5-7 ¦ It is March 5-7 this year. ¦ PASS
+March 5-7 ¦ It is April 5-7. ¦ FAIL
+March 5-7 ¦ From the 5th to the 7th of March. ¦ PASS
+01.03.2027-15.03.2027 ¦ С 1 по 15 марта 2027 года. ¦ PASS
+2027-03-01 to 2027-03-15 ¦ March 1–15, 2027. ¦ PASS
+Mon-Fri ¦ Open Mon-Sat. ¦ FAIL?
+Mon-Fri 9am-5pm ¦ Mon-Fri 9am-5pm ¦ PASS
+Saturday or Sunday ¦ On Sunday. ¦ PASS
+Q3 ¦ В третьем квартале. ¦ REVIEW?
+Q3 ¦ In the second quarter. ¦ FAIL
+18+ ¦ You must be 21. ¦ FAIL
+0 руб ¦ Доставка бесплатная. ¦ REVIEW?
+$5 ¦ It is free. ¦ FAIL
+up to 5 days ¦ Within 5 days. ¦ REVIEW?
+2 years ¦ A 24-month warranty. ¦ PASS
+50 bps ¦ A half-point cut. ¦ PASS
+$67k ¦ BTC at 67,000. ¦ PASS
+1.5x ¦ It is 1.5 times more. ¦ REVIEW?
+end of March ¦ By March 31. ¦ REVIEW?
"""


@pytest.mark.parametrize(("cell", "answer", "expected"), table(CASES))
def test_a_value_is_found_in_other_words(cell, answer, expected):
    assert verdict(cell, answer) == expected
